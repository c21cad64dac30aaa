/*
 * arc4j.h: counts that C code holds of a pointer from io.arc4j.offheap.NativeRef.
 *
 * C11, with nothing to link. Both functions may be called from any thread and ignore NULL. Call
 * them only while you hold a count of the pointer.
 */
#ifndef ARC4J_H
#define ARC4J_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* The 16 bytes just before an exported pointer. The layout will not change. */
typedef struct arc4j_header {
  void (*last_release)(void *pointer);
  _Alignas(8) _Atomic int64_t count;
} arc4j_header;

_Static_assert(sizeof(arc4j_header) == 16 && offsetof(arc4j_header, count) == 8,
               "arc4j_header must have the layout that Java writes");

/* Adds a count. Relaxed, since the caller's own count already keeps the value alive. */
static inline void arc4j_retain(void *pointer) {
  if (pointer != NULL) {
    atomic_fetch_add_explicit(&((arc4j_header *)pointer - 1)->count, 1, memory_order_relaxed);
  }
}

/*
 * Gives up a count. The last one calls into Java, and may run the value's deinit on this thread
 * before it returns. Whatever any holder did before its release happens before that deinit.
 */
static inline void arc4j_release(void *pointer) {
  if (pointer != NULL) {
    arc4j_header *header = (arc4j_header *)pointer - 1;
    if (atomic_fetch_sub_explicit(&header->count, 1, memory_order_acq_rel) == 1) {
      header->last_release(pointer);
    }
  }
}

#endif
