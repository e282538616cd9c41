CL_INLINE void cl_open_votes(cl_state* cl, __local cl_ballots* votes) {
    cl->has_votes = true;
    cl->votes = votes;
    if (cl_rank() == 0) *votes = (cl_ballots){0};
    cl_barrier();
}

/* Guards a branch that decides who reaches a barrier. If the group is split, or any of it has faulted, all of it
   gets false. Two pairs of boxes take turns, so that one barrier is enough. */
CL_INLINE bool cl_agree(cl_state* cl, bool choice, uint site) {
    ulong round = ++cl->round;
    __local ulong* box = cl->votes->boxes[round & 1];
    if (cl->faulted || !choice) box[0] = round;
    if (cl->faulted || choice) box[1] = round;
    cl_barrier();
#ifdef CL_FAULT_EXITS
    if (cl->votes->deserted) cl_give_up(cl);
#endif
    bool no = box[0] == round, yes = box[1] == round;
    if (no && yes) cl_fault(cl, site, CL_SPLIT_GROUP, 0, 0);
    return yes && !no;
}
