/**
 * The flow engine. {@code Flow} runs one body over its control-flow graph, with a small set of
 * {@code PathState}s at each point. Only {@code Graph} knows the names that the graph's builder
 * makes up.
 */
@NullMarked
package io.arc4j.errorprone.internal.flow;

import org.jspecify.annotations.NullMarked;
