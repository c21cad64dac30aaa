package io.arc4j;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a parameter whose ownership passes to the method. The method takes it even when it throws,
 * and closes what it cannot keep.
 *
 * <p>A consumed handle reads as closed to the caller, so try-with-resources around it is harmless.
 * Any other {@link Owner} is simply taken, and the caller must not close it afterwards. A method of
 * your own keeps that promise by calling {@link Strong#move} first.
 */
@Documented
@Retention(RetentionPolicy.CLASS)
@Target(ElementType.PARAMETER)
public @interface Consumed {}
