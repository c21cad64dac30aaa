package io.arc4j.bench;

import org.openjdk.jmh.annotations.Threads;

/** Two threads share one object, with nothing to do between updates of its count. */
@Threads(2)
public class TwoThreads extends Sharing {}
