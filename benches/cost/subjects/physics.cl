/* The twins of the kernels in physics.rs. */
#pragma OPENCL FP_CONTRACT OFF

/* Three floats without the padding of a float3. */
typedef struct {
    float x, y, z;
} Vec3;

static Vec3 add(Vec3 a, Vec3 b) { return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z}; }
static Vec3 subtract(Vec3 a, Vec3 b) { return (Vec3){a.x - b.x, a.y - b.y, a.z - b.z}; }
static Vec3 scale(Vec3 a, float factor) { return (Vec3){a.x * factor, a.y * factor, a.z * factor}; }
static float dot3(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

#define GAMMA 1.4f
#define WALL (-1)
#define FACES 4

typedef struct {
    float density;
    Vec3 momentum;
    float energy;
} Gas;

typedef struct {
    int neighbour;
    Vec3 normal;
} Face;

static float pressure_of(Gas gas) {
    return (GAMMA - 1.0f) * (gas.energy - 0.5f * dot3(gas.momentum, gas.momentum) / gas.density);
}

static Gas flux_of(Gas gas, Vec3 normal, float speed, float pressure) {
    Vec3 momentum = add(scale(gas.momentum, speed), scale(normal, pressure));
    return (Gas){gas.density * speed, momentum, (gas.energy + pressure) * speed};
}

__kernel void cfd_flux(int n, __global const Gas* restrict cells, __global const Face* restrict faces,
                       __global Gas* restrict outflow) {
    int i = get_global_id(0);
    if (i >= n) return;
    Gas own = cells[i], total = {0, {0, 0, 0}, 0};
    float own_pressure = pressure_of(own), own_sound = sqrt(GAMMA * own_pressure / own.density);
    for (int side = 0; side < FACES; side++) {
        Face face = faces[i * FACES + side];
        if (face.neighbour == WALL) {
            total.momentum = add(total.momentum, scale(face.normal, own_pressure));
            continue;
        }
        Gas other = cells[face.neighbour];
        float other_pressure = pressure_of(other), other_sound = sqrt(GAMMA * other_pressure / other.density);
        float own_speed = dot3(own.momentum, face.normal) / own.density;
        float other_speed = dot3(other.momentum, face.normal) / other.density;
        float fastest = fmax(fabs(own_speed) + own_sound, fabs(other_speed) + other_sound);
        Gas inner = flux_of(own, face.normal, own_speed, own_pressure);
        Gas outer = flux_of(other, face.normal, other_speed, other_pressure);
        Vec3 damping = scale(subtract(other.momentum, own.momentum), fastest);
        total.density += 0.5f * (inner.density + outer.density - (other.density - own.density) * fastest);
        total.momentum = add(total.momentum, scale(subtract(add(inner.momentum, outer.momentum), damping), 0.5f));
        total.energy += 0.5f * (inner.energy + outer.energy - (other.energy - own.energy) * fastest);
    }
    outflow[i] = total;
}

typedef struct {
    Vec3 frequency;
    float magnitude;
} Sample;

__kernel void mri_q(int n, int count, __global const Sample* restrict samples, __global const Vec3* restrict voxels,
                    __global float* restrict real, __global float* restrict imag) {
    int i = get_global_id(0);
    if (i >= n) return;
    Vec3 voxel = voxels[i];
    float re = 0, im = 0;
    for (int k = 0; k < count; k++) {
        float phase = 2.0f * M_PI_F * dot3(samples[k].frequency, voxel);
        re += samples[k].magnitude * cos(phase);
        im += samples[k].magnitude * sin(phase);
    }
    real[i] = re;
    imag[i] = im;
}

#define BIN_SIDE 8

typedef struct {
    Vec3 place;
    float charge;
} Atom;

__kernel void cutoff_coulomb(int side, __global const uint* restrict offsets, __global const Atom* restrict atoms,
                             __global float* restrict potential) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), bins = side / BIN_SIDE;
    if (x >= side || y >= side || z >= side) return;
    Vec3 point = {x, y, z};
    float cutoff_squared = BIN_SIDE * BIN_SIDE, sum = 0;
    for (int bin_z = max(z / BIN_SIDE - 1, 0); bin_z <= min(z / BIN_SIDE + 1, bins - 1); bin_z++) {
        for (int bin_y = max(y / BIN_SIDE - 1, 0); bin_y <= min(y / BIN_SIDE + 1, bins - 1); bin_y++) {
            for (int bin_x = max(x / BIN_SIDE - 1, 0); bin_x <= min(x / BIN_SIDE + 1, bins - 1); bin_x++) {
                int bin = (bin_z * bins + bin_y) * bins + bin_x;
                for (int atom = offsets[bin], end = offsets[bin + 1]; atom < end; atom++) {
                    Vec3 apart = subtract(atoms[atom].place, point);
                    float squared = dot3(apart, apart);
                    if (squared < cutoff_squared) {
                        float fade = 1.0f - squared / cutoff_squared;
                        sum += atoms[atom].charge / sqrt(squared) * fade * fade;
                    }
                }
            }
        }
    }
    potential[(z * side + y) * side + x] = sum;
}
