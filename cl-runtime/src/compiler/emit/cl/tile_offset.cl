CL_INLINE uint cl_tile_offset(uint rows, uint row, uint byte) { return (byte / 128 * rows + row) * 128 + (byte % 128 ^ row % 8 * 16); }
