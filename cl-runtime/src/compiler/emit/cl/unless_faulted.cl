CL_INLINE cl_ref cl_unless_faulted(cl_state* cl, cl_ref ref) {
    ref.valid = !cl->faulted;
    return ref;
}
