package io.arc4j.internal.count;

/**
 * Something that the caller must pass to {@link Teardown#run}: a {@link ControlBlock} that has lost
 * its last owner, or a {@link Frame}.
 */
public interface Step {}
