// arc4j.h in C++, on a header that is filled in as Java would.
#include "arc4j.h"

static int releases;

extern "C" void count_release(void *) { releases++; }

int main() {
  arc4j_header header[2];
  header[0].last_release = count_release;
  header[0].count = 1;
  arc4j_retain(&header[1]);
  arc4j_release(&header[1]);
  int early = releases;
  arc4j_release(&header[1]);
  return early == 0 && releases == 1 ? 0 : 1;
}
