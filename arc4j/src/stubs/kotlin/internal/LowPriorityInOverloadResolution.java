package kotlin.internal;

/**
 * Stands in, at compile time only, for the annotation in Kotlin's standard library. It makes Kotlin
 * prefer an extension function to the method that has it.
 */
public @interface LowPriorityInOverloadResolution {}
