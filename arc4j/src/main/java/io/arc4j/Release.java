package io.arc4j;

/** What came of an attempt to give up a strong count. */
enum Release {
  /** The count was given up, and the object lives on. */
  SHARED,
  /** The last count was given up. The caller must tear the object down. */
  LAST,
  /** Nothing changed, because the word had a flag that the caller asked to stop at. */
  REFUSED
}
