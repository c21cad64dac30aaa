package io.arc4j.internal.count;

/** A snapshot of an object's counts. It is neither live nor deinited while the deinit runs. */
public record Counts(
    boolean live, boolean deinited, long strong, long unowned, long weak, boolean promoted) {}
