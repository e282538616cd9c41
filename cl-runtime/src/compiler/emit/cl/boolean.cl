typedef uchar boolean;
