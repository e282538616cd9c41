#ifdef CL_TILE_MAPS
    __local ulong cl_epochs[8];
    cl_open_epochs(cl, cl_maps, cl_epochs);
/* No copy may land after its group has ended. */
#define return return cl_end_epoch(cl, 0)
#endif
#ifdef CL_LANES
    __local uint2 cl_lanes[2 * CL_LANES];
    cl->lanes = cl_lanes;
#endif
#ifdef CL_VOTES
    __local cl_ballots cl_votes;
    cl_open_votes(cl, &cl_votes);
#endif
