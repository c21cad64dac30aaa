package example;

import io.arc4j.Strong;

final class Leaky {
  private Leaky() {}

  /** Sound. It takes the checks through statements whose trees differ between compilers. */
  static int sound(Strong<String> text, int times, Object other) {
    int sum = 0;
    for (int i = 0; i < times && !(other instanceof String); i++) {
      try (Strong<String> copy = text.retain()) {
        switch (i) {
          case 0 -> sum += copy.get().length();
          default -> sum++;
        }
        sum +=
            switch (times) {
              case 1, 2 -> 1;
              default -> 0;
            };
      }
    }
    return sum;
  }

  static int length(Strong<String> text) {
    return text.retain().get().length();
  }
}
