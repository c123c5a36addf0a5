/* election.rpoo as processes and channels. Each channel has one reader and one writer, and says so. */
#ifndef N
#define N 5
#endif

mtype = { candidate, elected, asleep, standing, beaten, knows };

chan ring[N] = [N] of { mtype, byte };

active [N] proctype node() {
    chan inbox = ring[_pid], next = ring[(_pid + N - 1) % N];
    mtype status = asleep;
    byte who;
    xr inbox; xs next;
    do
    :: atomic { status == asleep -> status = standing; next!candidate(_pid) }
    :: atomic { inbox?candidate(who);
        if
        :: who > _pid -> status = beaten; next!candidate(who)
        :: who < _pid && status == asleep -> status = standing; next!candidate(_pid)
        :: who == _pid -> assert(who == N - 1); status = knows; next!elected(who)
        :: else
        fi;
        who = 0 }
    :: atomic { inbox?elected(who);
        if
        :: who != _pid -> assert(who == N - 1); status = knows; next!elected(who)
        :: else
        fi;
        who = 0 }
    od
}
