/* Whether a loop that holds a barrier makes the same number of passes in the whole group. */
CL_INLINE bool cl_agree_on_count(cl_state* cl, ulong count, uint site) {
    if (cl_rank() == 0) cl->votes->count = count;
    cl_barrier();
    return cl_agree(cl, cl->votes->count == count, site);
}
