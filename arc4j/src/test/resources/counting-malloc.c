/* For LD_PRELOAD: passes calls on to glibc, and counts those for one odd size. */
#include <stddef.h>

void *__libc_malloc(size_t bytes);

_Atomic long odd_mallocs;

void *malloc(size_t bytes) {
  if (bytes == 16 + 777 + 8) {
    odd_mallocs++;
  }
  return __libc_malloc(bytes);
}
