/** JMH benchmarks. {@link io.arc4j.bench.Main} runs them and prints the table of ratios. */
@NullMarked
package io.arc4j.bench;

import org.jspecify.annotations.NullMarked;
