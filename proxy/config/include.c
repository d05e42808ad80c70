#include "config/include.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <unistd.h>

#include "base/memory.h"
#include "config/document.h"
#include "config/file.h"
#include "config/spelling.h"

enum {
    MAX_FILES = 256
};

/* From the program's own folder: as installed, and in a checkout. */
static const char *const PACK_FOLDERS[] = {"../share/ttlguard/policies", "../policies", "../../policies"};

static const struct key INCLUDED_KEYS[] = {
    {"exempt", read_node, .offset = offsetof(struct rule_lists, exempt)},
    {"rules", read_node, .offset = offsetof(struct rule_lists, rules)},
    {"include", read_node, .offset = offsetof(struct rule_lists, include)},
    {0},
};

struct gathering {
    struct loader *loader;
    struct buffer *sources;
    struct {
        char *real_path;
        bool is_open; /* its own includes are being read */
    } files[MAX_FILES];
    size_t file_count;
};

static char *packs_folder(void)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return NULL;
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(PACK_FOLDERS) && !found; i++) {
        char *folder = file_beside(program, PACK_FOLDERS[i]);
        found = realpath(folder, NULL);
        free(folder);
    }
    return found;
}

static void suggest_pack(struct loader *loader, const char *folder, struct slice name)
{
    char *pattern = format_text("%s/*.yaml", folder);
    glob_t packs = {0};
    glob(pattern, 0, NULL, &packs);
    struct spelling spelling = {.typed = spelling_leading_name(name)};
    for (size_t i = 0; i < packs.gl_pathc; i++) {
        *strrchr(packs.gl_pathv[i], '.') = '\0';
        spelling_consider(&spelling, basename(packs.gl_pathv[i]));
    }
    if (spelling.best)
        buffer_printf(loader->problem, "; did you mean the pack '%s'?", spelling.best);
    else
        buffer_printf(loader->problem, "; the packs are in %s", folder);
    globfree(&packs);
    free(pattern);
}

/* A file beside `from`, or else a pack of that name. The caller frees it. NULL after refuse(). */
static char *locate(struct loader *loader, const char *from, const struct node *item)
{
    const char *name = item->text.data;
    char *path = file_beside(from, name);
    if (!access(path, F_OK))
        return path;

    int error = errno;
    char *folder = strchr(name, '/') ? NULL : packs_folder();
    char *pack = folder ? format_text("%s/%s%s", folder, name, strchr(name, '.') ? "" : ".yaml") : NULL;
    if (!pack || access(pack, F_OK)) {
        refuse(loader, item->place, "cannot read %s: %s", path, strerror(error));
        if (folder)
            suggest_pack(loader, folder, item->text);
        free(pack);
        pack = NULL;
    }
    free(folder);
    free(path);
    return pack;
}

static bool refuse_cycle(struct gathering *gathering, struct place place, size_t first)
{
    refuse(gathering->loader, place, "these files include each other in a cycle: ");
    for (size_t i = first; i < gathering->file_count; i++)
        if (gathering->files[i].is_open)
            buffer_printf(gathering->loader->problem, "%s -> ", gathering->files[i].real_path);
    buffer_printf(gathering->loader->problem, "%s; remove one include", gathering->files[first].real_path);
    return false;
}

static size_t index_of(struct gathering *gathering, const char *path)
{
    char *real_path = realpath(path, NULL);
    if (!real_path)
        real_path = format_text("%s", path);
    for (size_t i = 0; i < gathering->file_count; i++) {
        if (!strcmp(real_path, gathering->files[i].real_path)) {
            free(real_path);
            return i;
        }
    }
    gathering->files[gathering->file_count].real_path = real_path;
    return gathering->file_count++;
}

static bool gather(struct gathering *gathering, size_t file, const char *path, const struct node *include);

static bool gather_one(struct gathering *gathering, const char *from, const struct node *item)
{
    struct loader *loader = gathering->loader;
    loader->key = "include";
    if (gathering->file_count == MAX_FILES)
        return refuse(loader, item->place, "more than %d files", MAX_FILES);
    char *located = expect_text(loader, item) ? locate(loader, from, item) : NULL;
    if (!located)
        return false;
    /* Places refer to the path, so it lives in a node. */
    const char *path = node_new(loader, NODE_SCALAR, item->place, slice_of(located))->text.data;
    free(located);

    size_t known = gathering->file_count;
    size_t file = index_of(gathering, path);
    if (file < known)
        return !gathering->files[file].is_open || refuse_cycle(gathering, item->place, file);

    loader->key = NULL;
    const struct node *document = document_load(loader, path);
    struct rule_lists lists = {0};
    if (!document || !read_mapping(loader, document, INCLUDED_KEYS, &lists))
        return false;
    buffer_append(gathering->sources, (struct slice){(const char *)&lists, sizeof lists});
    return gather(gathering, file, path, lists.include);
}

static bool gather(struct gathering *gathering, size_t file, const char *path, const struct node *include)
{
    gathering->files[file].is_open = true;
    for (size_t i = 0; include && i < list_length(include); i++)
        if (!gather_one(gathering, path, list_item(include, i)))
            return false;
    gathering->files[file].is_open = false;
    return true;
}

bool include_gather(struct loader *loader, const char *path, const struct node *include,
                    struct buffer *sources)
{
    if (!include)
        return true;
    struct gathering gathering = {.loader = loader, .sources = sources};
    bool ok = gather(&gathering, index_of(&gathering, path), path, include);
    for (size_t i = 0; i < gathering.file_count; i++)
        free(gathering.files[i].real_path);
    loader->key = NULL;
    return ok;
}
