package animation;

import io.arc4j.Strong;
import java.io.IOException;

/** Transforms a frame. The result is a new owner, either of the input or of a replacement. */
public interface Postprocessor {
  Strong<Bitmap> process(Strong<Bitmap> input, BitmapPool pool) throws IOException;

  Postprocessor NONE = (input, pool) -> input.retain();

  static Postprocessor brighten(int amount) {
    return (input, pool) -> {
      if (amount == 0) {
        return input.retain();
      }
      Strong<Bitmap> output = pool.get(input.get().size());
      try {
        output.get().copyFrom(input.get());
        int color = output.get().pixel(0) + amount;
        if (color > Byte.MAX_VALUE) {
          throw new IOException("overexposed");
        }
        output.get().fill(color);
        return Handles.retainOrNull(output);
      } finally {
        Handles.closeSafely(output);
      }
    };
  }

  static Postprocessor chain(Postprocessor... steps) {
    return (input, pool) -> {
      Strong<Bitmap> current = input.retain();
      try {
        for (Postprocessor step : steps) {
          Strong<Bitmap> next = step.process(current, pool);
          current.close();
          current = next;
        }
        return current.move();
      } finally {
        current.close();
      }
    };
  }
}
