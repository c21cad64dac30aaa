package io.arc4j.kotlin;

/**
 * Stands in, at compile time only, for the annotation in arc4j-kotlin. It makes Kotlin warn of each
 * call of the method that has it.
 *
 * <p>The core jar can hold neither the real annotation nor a use of Kotlin's {@code Deprecated}.
 * Both give values to elements of a Kotlin class, and javac warns Java users who lack that class.
 * It says nothing of a missing annotation that has no elements. Test: CompilersTest.
 */
public @interface LeavesHandleOpen {}
