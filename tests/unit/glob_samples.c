#include "glob_samples.h"

#include "base/memory.h"

size_t sample_below(struct sampler *sampler, size_t limit)
{
    return (size_t)nrand48(sampler->state) % limit;
}

/* Repeats in `alphabet` make a byte more likely. */
static struct slice sample(struct sampler *sampler, char *storage, struct slice alphabet, size_t longest)
{
    size_t length = sample_below(sampler, longest + 1);
    for (size_t i = 0; i < length; i++)
        storage[i] = alphabet.data[sample_below(sampler, alphabet.length)];
    return (struct slice){storage, length};
}

struct slice sample_pattern(struct sampler *sampler, char storage[SAMPLE_SIZE])
{
    bool plain = sample_below(sampler, 2);
    return sample(sampler, storage, plain ? SLICE("aaabbb***?\xe9") : SLICE("aab**?[[]]^--\\\0\xe9"), 8);
}

struct slice sample_key(struct sampler *sampler, char storage[SAMPLE_SIZE])
{
    if (sample_below(sampler, 2))
        return sample(sampler, storage, SLICE("aaabbb\xe9"), 10);
    return sample(sampler, storage, SLICE("aab*?[]^-\\\0\xe9"), 3);
}
