package io.arc4j.internal;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** What leak reports call a handle to one of the library's own values, which users do not know. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface ReportedAs {
  /** Reports leave such handles out. */
  String NOTHING = "";

  String value();
}
