package io.arc4j.bench;

import org.apache.lucene.util.RefCount;

/** A resource under Lucene's count. */
final class LuceneCounted extends RefCount<Resource> {
  LuceneCounted(Resource resource) {
    super(resource);
  }

  @Override
  protected void release() {
    get().close();
  }
}
