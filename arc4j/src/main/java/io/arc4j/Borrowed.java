package io.arc4j;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a method whose result the caller does not own. The caller must not close it, nor use it
 * after the owner that lent it has closed.
 *
 * <p>On a field, it says that the object does not own what the field refers to, or, for a
 * collection, its elements. Something else must keep that open for as long as the object uses it.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target({ElementType.METHOD, ElementType.FIELD})
public @interface Borrowed {}
