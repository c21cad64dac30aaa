package imaging;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The stages of the pipeline. */
public final class Producers {
  private Producers() {}

  public interface Postprocessor {
    void process(Bitmap source, Bitmap target) throws IOException;
  }

  public static Producer<EncodedImage> fetch(OffHeap heap, Map<String, byte[]> source) {
    return (uri, consumer) -> {
      byte[] data = source.get(uri);
      if (data == null) {
        consumer.onFailure(new FileNotFoundException(uri));
        return;
      }
      Strong<Block> whole = heap.copyOf(MemorySegment.ofArray(data));
      try {
        if (data.length > 3) {
          deliver(Block.slice(whole, 0, 3), consumer, false);
        }
        deliver(whole.retain(), consumer, true);
      } finally {
        whole.close();
      }
    };
  }

  private static void deliver(
      Strong<Block> bytes, Consumer<EncodedImage> consumer, boolean isLast) {
    EncodedImage image = null;
    try {
      image = new EncodedImage(bytes);
      consumer.onResult(image, isLast);
    } finally {
      EncodedImage.closeSafely(image);
      Refs.closeSafely(bytes);
    }
  }

  public static Producer<EncodedImage> staged(StagingArea staging, Producer<EncodedImage> input) {
    return (uri, consumer) -> {
      try (EncodedImage staged = staging.get(uri)) {
        if (staged != null) {
          consumer.onResult(staged, true);
          return;
        }
      }
      input.produce(
          uri,
          new DelegatingConsumer<EncodedImage, EncodedImage>(consumer) {
            @Override
            public void onResult(EncodedImage result, boolean isLast) {
              if (isLast) {
                staging.put(uri, result);
              }
              next.onResult(result, isLast);
            }
          });
    };
  }

  public static Producer<Strong<Image>> decode(Decoder decoder, Producer<EncodedImage> input) {
    return (uri, consumer) ->
        input.produce(
            uri,
            new DelegatingConsumer<EncodedImage, Strong<Image>>(consumer) {
              @Override
              public void onResult(EncodedImage encoded, boolean isLast) {
                Strong<Image> image;
                try {
                  image = decoder.decode(encoded);
                } catch (IOException | OffHeapLimitException e) {
                  if (isLast) {
                    next.onFailure(e);
                  }
                  return;
                }
                try {
                  next.onResult(image, isLast);
                } finally {
                  Refs.closeSafely(image);
                }
              }
            });
  }

  public static Producer<Strong<Image>> cached(
      MemoryCache<String, Image> cache, Producer<Strong<Image>> input) {
    return (uri, consumer) -> {
      Strong<Image> hit = cache.get(uri);
      if (hit != null) {
        try {
          consumer.onResult(hit, true);
        } finally {
          hit.close();
        }
        return;
      }
      input.produce(
          uri,
          new DelegatingConsumer<Strong<Image>, Strong<Image>>(consumer) {
            @Override
            public void onResult(Strong<Image> result, boolean isLast) {
              Strong<Image> kept = isLast ? cache.cache(uri, result) : null;
              try {
                next.onResult(kept != null ? kept : result, isLast);
              } finally {
                Refs.closeSafely(kept);
              }
            }
          });
    };
  }

  public static Producer<Strong<Image>> postprocess(
      OffHeap heap, Postprocessor postprocessor, Producer<Strong<Image>> input) {
    return (uri, consumer) ->
        input.produce(
            uri,
            new DelegatingConsumer<Strong<Image>, Strong<Image>>(consumer) {
              @Override
              public void onResult(Strong<Image> result, boolean isLast) {
                if (!isLast || !Refs.isValid(result)) {
                  return;
                }
                Strong<Image> processed = null;
                try {
                  processed = apply(heap, postprocessor, result.get());
                  next.onResult(processed, true);
                } catch (IOException e) {
                  next.onFailure(e);
                } finally {
                  Refs.closeSafely(processed);
                }
              }
            });
  }

  private static Strong<Image> apply(OffHeap heap, Postprocessor postprocessor, Image image)
      throws IOException {
    List<Strong<Bitmap>> targets = new ArrayList<>();
    List<Strong<Bitmap>> sources = image.copyFrames();
    try {
      for (Strong<Bitmap> source : sources) {
        Strong<Bitmap> target = Bitmap.create(heap, source.get().width(), source.get().height());
        targets.add(target);
        postprocessor.process(source.get(), target.get());
      }
      return Strong.of(new Image(targets));
    } finally {
      Refs.closeAll(sources);
      Refs.closeAll(targets);
    }
  }
}
