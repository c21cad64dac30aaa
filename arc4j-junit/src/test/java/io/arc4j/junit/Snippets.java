package io.arc4j.junit;

import org.junit.jupiter.api.extension.ExtendWith;

/** The examples in the Javadoc. */
final class Snippets {
  @SuppressWarnings({"ClassCanBeStatic", "UnusedNestedClass"})
  // @start region="junit"
  @ExtendWith(LeakCheck.class)
  class StoreTest {}
  // @end
}
