/*
 * arc4j.h: counts that C code holds of a pointer from io.arc4j.offheap.NativeRef.
 *
 * C11 or C++11, with nothing to link. Both functions may be called from any thread and ignore NULL.
 * Call them only while you hold a count of the pointer.
 *
 * The last release calls into Java. So do not make it
 *   - inside a function that Java calls through a downcall linked as `critical`, or
 *   - from an atexit handler or a static destructor, when the JVM has gone.
 * Either can abort the process. Release from a Java shutdown hook, or keep the count to the end.
 */
#ifndef ARC4J_H
#define ARC4J_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C++" {
#include <atomic>
}
#define ARC4J_STD std::
#define ARC4J_COUNT alignas(8) std::atomic<int64_t>
#define ARC4J_STATIC_ASSERT static_assert
extern "C" {
#else
#include <stdatomic.h>
#define ARC4J_STD
#define ARC4J_COUNT _Alignas(8) _Atomic int64_t
#define ARC4J_STATIC_ASSERT _Static_assert
#endif

/* The 16 bytes just before an exported pointer. The layout will not change. */
typedef struct arc4j_header {
  void (*last_release)(void *pointer);
  ARC4J_COUNT count;
} arc4j_header;

ARC4J_STATIC_ASSERT(sizeof(arc4j_header) == 16 && offsetof(arc4j_header, count) == 8,
                    "arc4j_header must have the layout that Java writes");

/* Adds a count. Relaxed, since the caller's own count already keeps the value alive. */
static inline void arc4j_retain(void *pointer) {
  if (pointer != NULL) {
    arc4j_header *header = (arc4j_header *)pointer - 1;
    ARC4J_STD atomic_fetch_add_explicit(&header->count, (int64_t)1, ARC4J_STD memory_order_relaxed);
  }
}

/*
 * Gives up a count. The last one calls into Java, and may run the value's deinit on this thread
 * before it returns. Whatever any holder did before its release happens before that deinit.
 */
static inline void arc4j_release(void *pointer) {
  if (pointer != NULL) {
    arc4j_header *header = (arc4j_header *)pointer - 1;
    if (ARC4J_STD atomic_fetch_sub_explicit(&header->count, (int64_t)1,
                                            ARC4J_STD memory_order_acq_rel) == 1) {
      header->last_release(pointer);
    }
  }
}

#ifdef __cplusplus
}
#endif

#undef ARC4J_STD
#undef ARC4J_COUNT
#undef ARC4J_STATIC_ASSERT

#endif
