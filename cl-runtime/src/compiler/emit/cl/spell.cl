#define CL_SPELL(flag) flag ? 0 : 15, flag ? 't' : 'a', flag ? 'r' : 'l', flag ? 'u' : 's', 'e'
