/* couriers.rpoo as processes and channels, for N up to 8. An agency's inbox is unordered: sorted send, random receive. */
#ifndef N
#define N 3
#endif
#ifndef FLAKY
#define FLAKY 1
#endif
#ifndef BEDS
#define BEDS 2
#endif

mtype = { depart, admit, release, bounce, arrived, failed };

chan desk[N] = [6] of { mtype, byte, byte };    /* the kind, the courier, and the other agency */
chan pouch[N] = [1] of { mtype, byte };
byte links[N];                                  /* for each agency, a set of couriers */
byte resting[N];                                /* for each agency, the couriers who rest there */

active [N] proctype agency() {
    byte beds = BEDS - 1, other;
    do
#define EACH(c) \
    :: atomic { desk[_pid]??depart(c, other); desk[other]!!admit(c, _pid); other = 0 } \
    :: atomic { desk[_pid]??release(c, _); links[_pid] = links[_pid] & ~(1 << c); beds++; \
        assert(!(resting[_pid] & (1 << c))) } \
    :: atomic { desk[_pid]??bounce(c, _); pouch[c]!failed(0) } \
    :: atomic { beds > 0 && desk[_pid]??[admit(c, _)] -> desk[_pid]??admit(c, other); \
        beds--; links[_pid] = links[_pid] | (1 << c); pouch[c]!arrived(_pid); desk[other]!!release(c, 0); other = 0 } \
    :: atomic { _pid < FLAKY && desk[_pid]??[admit(c, _)] -> desk[_pid]??admit(c, other); \
        desk[other]!!bounce(c, 0); other = 0 }
#include "each.h"
    od
}

#define ME (1 << id)

active [N] proctype courier() {
    byte id = _pid - N, hops, host;
    byte trail[3], itinerary[2];
    chan mine = pouch[_pid % N];
    xr mine;
    atomic {
        trail[0] = id; itinerary[0] = (id + 1) % N; itinerary[1] = (id + 2) % N;
        links[id] = links[id] | ME; resting[id] = resting[id] | ME
    };
    do
    :: atomic { hops < 2 -> resting[trail[hops]] = resting[trail[hops]] & ~ME; desk[trail[hops]]!!depart(id, itinerary[0]) };
        if
        :: atomic { mine?arrived(host);
            hops++; trail[hops] = host; itinerary[0] = itinerary[1]; itinerary[1] = 0;
            resting[host] = resting[host] | ME; assert(links[host] & ME); host = 0 }
        :: atomic { mine?failed(_);
            if :: hops == 0 -> host = itinerary[0]; itinerary[0] = itinerary[1]; itinerary[1] = host; host = 0 :: else fi;
            resting[trail[hops]] = resting[trail[hops]] | ME; assert(links[trail[hops]] & ME) }
        fi
    od
}
