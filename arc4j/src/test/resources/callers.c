/* C's side of NativeCallersTest. */
#include <pthread.h>
#include <sched.h>

#include "arc4j.h"

enum { THREADS = 3, ROUNDS = 200000 };

static pthread_t threads[THREADS];
static _Atomic int next_slot;
static _Atomic int may_finish;

/* Each thread owns one count. It tallies its rounds in its own slot of the block, with no fence. */
static void *churn(void *data) {
  int64_t *tally = (int64_t *)data + next_slot++;
  for (int i = 0; i < ROUNDS; i++) {
    arc4j_retain(data);
    ++*tally;
    arc4j_release(data);
  }
  while (!may_finish) {
    sched_yield();
  }
  arc4j_release(data);
  return NULL;
}

void start_threads(void *data) {
  for (int i = 0; i < THREADS; i++) {
    arc4j_retain(data);
    pthread_create(&threads[i], NULL, churn, data);
  }
}

void finish_threads(void) {
  may_finish = 1;
  for (int i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
  }
}

void release_inline(void *pointer) { arc4j_release(pointer); }

void call(void (*function)(void *), void *pointer) { function(pointer); }

/* Sets flags[0], blocks until flags[1] is set, and then writes flags[2]. */
void block_on(_Atomic int *flags) {
  flags[0] = 1;
  while (!flags[1]) {
    sched_yield();
  }
  flags[2] = 1;
}
