package io.arc4j.junit;

/** The code that {@link ModuleAccess} copies. It may name no other class of this library. */
interface AddReads {
  static void add(Module other) {
    AddReads.class.getModule().addReads(other);
  }
}
