/**
 * Native memory under the same handles. It crosses threads, is freed at the last close, and throws
 * if it is used after that. Start at {@link io.arc4j.offheap.OffHeap}.
 *
 * <p>This package needs Java 22, and {@code --enable-native-access=io.arc4j}, or {@code
 * ALL-UNNAMED} on the class path. Where access is denied, each call that needs it throws an {@link
 * IllegalCallerException} that names the flag. The rules of {@link io.arc4j} hold here too.
 */
@NullMarked
package io.arc4j.offheap;

import org.jspecify.annotations.NullMarked;
