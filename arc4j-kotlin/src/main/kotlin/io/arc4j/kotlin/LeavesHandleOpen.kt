package io.arc4j.kotlin

/** Marks Java's `Strong.use`, which Kotlin programmers would take for the function that closes. */
@RequiresOptIn(
  "This calls Strong.use, which borrows the value and leaves the handle open. To close the handle," +
    " write use { } with no type arguments. To borrow, write borrow { }.",
  RequiresOptIn.Level.WARNING,
)
@Retention(AnnotationRetention.BINARY)
@Target(AnnotationTarget.FUNCTION)
public annotation class LeavesHandleOpen
