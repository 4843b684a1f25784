/* The libenv interface, version 1: what a shared library exports to be run by gym3x.libenv.CEnv.
 *
 * The caller uses the functions in the order in which they are declared here. One handle is
 * used by one thread at a time; different handles may be used at once.
 */
#ifndef GYM3X_LIBENV_H
#define GYM3X_LIBENV_H

/* Libraries written against gym3's header count on all of these. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#define LIBENV_API __declspec(dllexport)
#elif defined(__GNUC__)
#define LIBENV_API __attribute__((visibility("default")))
#else
#define LIBENV_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define LIBENV_VERSION 1
#define LIBENV_MAX_NAME_LEN 128 /* bytes, with the closing zero */
#define LIBENV_MAX_NDIM 16

/* A batch of slots. What it points at is the library's own business. */
typedef void libenv_env;

enum libenv_space_name {
    LIBENV_SPACE_UNUSED,
    LIBENV_SPACE_OBSERVATION,
    LIBENV_SPACE_ACTION,
    LIBENV_SPACE_INFO
};

enum libenv_scalar_type {
    LIBENV_SCALAR_TYPE_UNUSED,
    LIBENV_SCALAR_TYPE_REAL,    /* float32 */
    LIBENV_SCALAR_TYPE_DISCRETE /* uint8 or int32, with a low of 0 */
};

enum libenv_dtype {
    LIBENV_DTYPE_UNUSED,
    LIBENV_DTYPE_UINT8,
    LIBENV_DTYPE_INT32,
    LIBENV_DTYPE_FLOAT32
};

/* Set the member that matches the tensor's dtype. */
union libenv_value {
    uint8_t uint8;
    int32_t int32;
    float float32;
};

/* One named array of a space, for one slot, in C order. */
struct libenv_tensortype {
    char name[LIBENV_MAX_NAME_LEN];
    enum libenv_scalar_type scalar_type;
    enum libenv_dtype dtype;
    int shape[LIBENV_MAX_NDIM];
    int ndim;
    union libenv_value low;
    union libenv_value high; /* inclusive */
};

/* Text arrives as UTF-8 in uint8s, and a flag as one uint8. */
struct libenv_option {
    char name[LIBENV_MAX_NAME_LEN];
    enum libenv_dtype dtype;
    int count; /* elements */
    void *data;
};

struct libenv_options {
    struct libenv_option *items;
    int count;
};

/* In the tables ob, info and ac, entry k * num + i points at tensor k of slot i. */
struct libenv_buffers {
    void **ob;
    float *rew;     /* one a slot */
    uint8_t *first; /* one a slot */
    void **info;
    void **ac;
};

/* Define NO_PROTOTYPE to get the types alone. */
#ifndef NO_PROTOTYPE

/* Return LIBENV_VERSION. */
LIBENV_API int libenv_version(void);

/* Start num slots, or return NULL to refuse. The options stay valid until libenv_close. */
LIBENV_API libenv_env *libenv_make(int num, const struct libenv_options options);

/* Return how many tensors the space has and, unless out is NULL, describe them there. */
LIBENV_API int libenv_get_tensortypes(
    libenv_env *env, enum libenv_space_name space, struct libenv_tensortype *out);

/* The buffers start zeroed, belong to the caller and stay valid until libenv_close. */
LIBENV_API void libenv_set_buffers(libenv_env *env, struct libenv_buffers *buffers);

/* Return once ob, rew, first and info are up to date. */
LIBENV_API void libenv_observe(libenv_env *env);

/* Step every slot with the actions in ac. The work may go on after this returns. */
LIBENV_API void libenv_act(libenv_env *env);

/* Called once, last. */
LIBENV_API void libenv_close(libenv_env *env);

#endif

#ifdef __cplusplus
}
#endif

#endif
