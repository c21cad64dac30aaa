package io.arc4j.internal;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import kotlin.RequiresOptIn;

/**
 * Makes the Kotlin compiler warn of a call to a method that is named {@code use} but does not
 * close.
 *
 * <p>Kotlin's own {@code Deprecated} cannot do this job. If an annotation on a method has elements
 * and its class is missing, javac warns every Java caller. It never opens an annotation like this
 * one, which has none.
 */
@RequiresOptIn(
    level = RequiresOptIn.Level.WARNING,
    message =
        "This calls Strong.use, which borrows the value and leaves the handle open. To close the"
            + " handle, write use { } with no type arguments. To borrow, write borrow { } from"
            + " arc4j-kotlin.")
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.METHOD)
public @interface BorrowsInKotlin {}
