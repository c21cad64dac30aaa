package io.arc4j.bench;

import io.netty.util.AbstractReferenceCounted;
import io.netty.util.ReferenceCounted;

/** A resource under Netty's count. */
final class NettyCounted extends AbstractReferenceCounted {
  final Resource resource;

  NettyCounted(Resource resource) {
    this.resource = resource;
  }

  Object retainReadRelease() {
    retain();
    try {
      return resource.read();
    } finally {
      release();
    }
  }

  @Override
  protected void deallocate() {
    resource.close();
  }

  @Override
  public ReferenceCounted touch(Object hint) {
    return this;
  }
}
