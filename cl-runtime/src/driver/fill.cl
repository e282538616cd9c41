typedef struct { uchar bytes[128]; } pattern_t;

__kernel void fill(__global uchar* memory, ulong start, ulong len, pattern_t pattern) {
    ulong first = 16 * (ulong)get_global_id(0);
    if (first + 16 <= len) {
        vstore16(vload16(0, pattern.bytes + first % 128), 0, memory + start + first);
    } else {
        for (ulong at = first; at < len; at++) memory[start + at] = pattern.bytes[at % 128];
    }
}
