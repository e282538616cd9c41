CL_FLOAT_ATOMICS(global, double, ulong, atom_cmpxchg, CL_NATIVE_ADD(CL_SM >= 60, "atom.global.add.f64", "d"))
CL_FLOAT_ATOMICS(local, double, ulong, atom_cmpxchg, CL_NATIVE_ADD(CL_SM >= 60, "atom.shared.add.f64", "d"))
