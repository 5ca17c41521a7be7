/** The C that every program shares: a pool of threads, the loop that follows a program's table, and calls to the system. */

/**
 * The instructions of a table, each followed by its operands. A `place` is two words: a slot, and an offset to add to
 * what the slot holds. Slots hold the addresses of arrays and of rows, and the counters of loops.
 */
export const OPCODES = {
  stop: 0,
  /** routine, tiles, threads, work, scratch bytes for each thread, scratch place, count, and so many places. */
  run: 1,
  /** target place, source place, bytes. */
  copy: 2,
  /** slot, place, counter slot, stride: the slot becomes the address of the counter's row. */
  row: 3,
  /** counter slot: it becomes 0. */
  enter: 4,
  /** counter slot, count, target: adds 1, and jumps unless that makes `count`. */
  next: 5,
  /** target. */
  jump: 6,
  /** place of an int32, target: jumps if it is 0. */
  unless: 7,
  /** slot, offset: the slot becomes the first cache line at or past that offset in the first array. */
  align: 8,
} as const;

export const MAX_THREADS = 64;

/** In the order of the numbers that `describe` gives them. */
export const ISA_NAMES = ["avx512", "avx2", "sse4", "neon"] as const;

/**
 * Each thread has a queue of tiles, and takes from the others when its own is empty. The caller waits only for tiles
 * that a worker has begun, so one that is late or absent holds nothing up. A caller that finds the pool in use, by
 * another of the process's JavaScript threads, runs alone.
 */
const POOL = `
typedef void Routine(long tile, long scratch, const long *rest);
typedef struct { Routine *routine; long tiles, threads, scratch, scratch_bytes; const long *rest; } Job;

enum { OPEN = 1 << 30 };
/* How long a worker stays awake after a job, as the next often follows at once, and how long before it offers its core. */
enum { LINGER_NS = 1000000, YIELD_NS = 20000 };

static struct Thread {
  _Alignas(128) atomic_long next; /* Its queue of tiles. */
  long end;
  _Alignas(128) atomic_long bell, asleep;
  pthread_mutex_t bed;
  pthread_cond_t rung;
} pool[${MAX_THREADS}];
static _Alignas(128) atomic_long state; /* OPEN while workers may join, plus the number that have. */
static Job job;
static _Alignas(128) pthread_mutex_t owner = PTHREAD_MUTEX_INITIALIZER;
static long workers;

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* One step of a busy wait. Gives how long the wait has lasted. */
static long idle(long since) {
  long waited = now() - since;
  if (waited > YIELD_NS) sched_yield();
  return waited;
}

static void work(long thread) {
  for (long distance = 0; distance < job.threads; distance++) {
    long from = (thread + distance) % job.threads;
    for (long tile; (tile = pool[from].next++) < pool[from].end;)
      job.routine(tile, job.scratch + thread * job.scratch_bytes, job.rest);
  }
}

static void *serve(void *argument) {
  for (struct Thread *self = argument;;) {
    long heard = self->bell;
    if ((state++ & OPEN) && self - pool < job.threads) work(self - pool);
    state--;
    for (long since = now(); self->bell == heard && idle(since) < LINGER_NS;);
    if (self->bell != heard) continue;
    pthread_mutex_lock(&self->bed);
    for (self->asleep = 1; self->bell == heard;) pthread_cond_wait(&self->rung, &self->bed);
    self->asleep = 0;
    pthread_mutex_unlock(&self->bed);
  }
  return 0;
}

static void ring(struct Thread *worker) {
  worker->bell++;
  if (!worker->asleep) return;
  pthread_mutex_lock(&worker->bed);
  pthread_mutex_unlock(&worker->bed);
  pthread_cond_signal(&worker->rung);
}

/* Workers take no signals, which are Node's to handle. */
static void hire(long threads) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  for (pthread_t id; workers + 1 < threads; workers++) {
    struct Thread *worker = pool + workers + 1;
    pthread_mutex_init(&worker->bed, 0);
    pthread_cond_init(&worker->rung, 0);
    if (pthread_create(&id, 0, serve, worker)) break;
  }
  pthread_sigmask(SIG_SETMASK, &before, 0);
}

static void share(Job given) {
  if (given.threads == 1 || pthread_mutex_trylock(&owner)) {
    for (long tile = 0; tile < given.tiles; tile++) given.routine(tile, given.scratch, given.rest);
    return;
  }
  if (workers + 1 < given.threads) hire(given.threads);
  job = given;
  for (long thread = 0; thread < job.threads; thread++) {
    pool[thread].next = job.tiles * thread / job.threads;
    pool[thread].end = job.tiles * (thread + 1) / job.threads;
  }
  state |= OPEN;
  for (long thread = 1; thread < job.threads; thread++) ring(pool + thread);
  work(0);
  state &= ~OPEN;
  for (long since = state ? now() : 0; state;) idle(since);
  pthread_mutex_unlock(&owner);
}
`;

const TABLES = `
enum { ${Object.entries(OPCODES)
  .map(([name, code]) => `${name.toUpperCase()} = ${code}`)
  .join(", ")} };
/* The bytes of a tile of a copy, and the work that following any one instruction is counted as. */
enum { COPY_TILE = 1 << 16, STEP_WORK = 256 };

static void copy_tile(long tile, long scratch, const long *rest) {
  long start = tile * COPY_TILE, left = rest[2] - start;
  memcpy((char *)rest[0] + start, (char *)rest[1] + start, left < COPY_TILE ? left : COPY_TILE);
}

void cotangent_copy(void *target, const void *source, long bytes, long threads) {
  long tiles = (bytes + COPY_TILE - 1) / COPY_TILE, rest[] = {(long)target, (long)source, bytes};
  if (tiles < 2) memcpy(target, source, bytes);
  else share((Job){copy_tile, tiles, threads < tiles ? threads : tiles, 0, 0, rest});
}

/*
 * Follows a table from word \`at\`, until it stops or has done \`budget\` of work. Gives 0, or where to resume.
 * The slots lie at the start of the first array, and the first of them are the arrays' addresses.
 */
long cotangent_follow(const long *table, long at, long **arrays, long count, long threads, double budget) {
  long *slots = arrays[0];
  for (long i = 0; i < count; i++) slots[i] = (long)arrays[i];
#define PLACE(word) (slots[op[word]] + op[word + 1])
  for (; budget > 0; budget -= STEP_WORK) {
    const long *op = table + at;
    switch (op[0]) {
    case STOP: return 0;
    case RUN: {
      long rest[op[8] + 1];
      for (long i = 0; i < op[8]; i++) rest[i] = PLACE(9 + 2 * i);
      if (op[2] == 1) ((Routine *)op[1])(0, PLACE(6), rest);
      else share((Job){(Routine *)op[1], op[2], op[3], PLACE(6), op[5], rest});
      budget -= op[4], at += 9 + 2 * op[8];
      break;
    }
    case COPY: cotangent_copy((void *)PLACE(1), (void *)PLACE(3), op[5], threads), budget -= op[5], at += 6; break;
    case ROW: slots[op[1]] = PLACE(2) + slots[op[4]] * op[5], at += 6; break;
    case ENTER: slots[op[1]] = 0, at += 2; break;
    case NEXT: at = ++slots[op[1]] < op[2] ? op[3] : at + 4; break;
    case ALIGN: slots[op[1]] = (slots[0] + op[2] + 63) & -64, at += 3; break;
    case JUMP: at = op[1]; break;
    case UNLESS: at = *(int *)PLACE(1) ? at + 4 : op[3]; break;
    }
  }
  return at;
}
`;

const SYSTEM = `
/* The instruction set that the compiler was asked for, or -1; the sizes of the caches, or 0; whether it is Clang. */
void cotangent_describe(int *facts) {
#if __SIZEOF_LONG__ != 8
  facts[0] = -1;
#elif __AVX512F__ && __AVX512VL__ && __AVX512DQ__ && __FMA__
  facts[0] = 0;
#elif __AVX2__ && __FMA__
  facts[0] = 1;
#elif __SSE4_1__
  facts[0] = 2;
#elif __AARCH64EL__
  facts[0] = 3;
#else
  facts[0] = -1;
#endif
#ifdef _SC_LEVEL1_DCACHE_SIZE
  facts[1] = sysconf(_SC_LEVEL1_DCACHE_SIZE), facts[2] = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
#ifdef __clang__
  facts[3] = 1;
#endif
}

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* Has glibc take blocks below \`unmapped\` bytes from its heap, and keep up to \`kept\` bytes there that were freed. */
void cotangent_keep(int unmapped, int kept) {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, unmapped);
  mallopt(M_TRIM_THRESHOLD, kept);
#endif
}

/* Hands the heap's free pages back to the system. */
void cotangent_trim(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

/* Asks for huge pages, which take a sixth of the time to touch. */
void cotangent_advise(char *start, long bytes) {
#ifdef MADV_HUGEPAGE
  long lead = (long)start % sysconf(_SC_PAGESIZE);
  madvise(start - lead, bytes + lead, MADV_HUGEPAGE);
#endif
}

/* Starts a command with no shell, and sends what it prints to a file. Gives its process, or minus the error. */
int cotangent_spawn(char **words, char **environment, const char *log) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, log, O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, 1, 2);
  pid_t process;
  int error = posix_spawn(&process, words[0], &actions, 0, words, environment);
  posix_spawn_file_actions_destroy(&actions);
  return error ? -error : process;
}

/* Gives 0 if the process succeeded. */
int cotangent_wait(int process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR);
  return status;
}
`;

const HEADERS = [
  "errno",
  "fcntl",
  "pthread",
  "sched",
  "signal",
  "spawn",
  "stdatomic",
  "string",
  "sys/mman",
  "sys/wait",
  "time",
  "unistd",
];

export const RUNTIME_SOURCE = [...HEADERS.map((name) => `#include <${name}.h>`), POOL, TABLES, SYSTEM].join("\n");
