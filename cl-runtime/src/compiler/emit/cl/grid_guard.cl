    /* With && in place of &, PoCL 7.1 runs the work-items past the grid. */
    if ((CL_OVERHANGS != 0) & ((get_global_id(0) >= cl_launch.x) | (get_global_id(1) >= cl_launch.y) | (get_global_id(2) >= cl_launch.z))) return;
