/* commit.rpoo as processes and channels. Each kind of message has its own channel, so they can overtake each other. */
#ifndef N
#define N 3
#endif
#ifndef DOUBTERS
#define DOUBTERS N
#endif

mtype = { working, prepared, committed, aborted };

chan prepare[N] = [1] of { bit };
chan decide[N] = [1] of { bool };
chan vote[N] = [1] of { bool };
chan ack[N] = [1] of { bit };
bool anyCommitted, anyAborted;

inline announce(commit) {
    for (k : 0 .. N - 1) { decide[k]!commit };
    k = 0; agreed = 0; decided = true
}

active [N] proctype participant() {
    mtype phase = working;
    bool commit;
    chan asked = prepare[_pid], told = decide[_pid], voted = vote[_pid], acked = ack[_pid];
    xr asked; xr told; xs voted; xs acked;
    do
    :: atomic { asked?_;
        if
        :: phase == working -> phase = prepared; voted!true
        :: phase == working && _pid < DOUBTERS -> phase = aborted; anyAborted = true; assert(!anyCommitted); voted!false
        :: phase == aborted
        fi }
    :: atomic { told?commit;
        if
        :: commit -> phase = committed; anyCommitted = true
        :: else -> phase = aborted; anyAborted = true
        fi;
        assert(!(anyCommitted && anyAborted)); commit = false; acked!0 }
    od
}

active proctype coordinator() {
    byte agreed, acks, k;
    bool decided, yes;
    atomic { for (k : 0 .. N - 1) { prepare[k]!0 }; k = 0 };
    do
    :: atomic { !decided && agreed == N -> announce(true) }
    :: atomic { !decided && agreed < N -> announce(false) }
#define EACH(i) \
    :: atomic { vote[i]?yes; \
        if :: decided :: !decided && yes -> agreed++ :: !decided && !yes -> announce(false) fi; \
        yes = false } \
    :: atomic { ack[i]?_; acks++ }
#include "each.h"
    od
}
