package example;

import io.arc4j.Strong;

final class Leaky {
  private Leaky() {}

  static int length(Strong<String> text) {
    return text.retain().get().length();
  }
}
