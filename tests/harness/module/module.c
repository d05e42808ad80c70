/* A server module whose commands ttlguard cannot know. It declares the little of the module API that it uses.
 *   TESTMOD.PUT key value      writes its key, which clears any expiry
 *   TESTMOD.PAIRS k v k v ...  the same for several keys
 *   TESTMOD.PEEK key           a read */

enum {
    API_VERSION = 1,
    OPEN_FOR_WRITE = 2,
};

typedef int command_function(void *context, void **arguments, int count);

static void (*set_attributes)(void *context, const char *name, int version, int api_version);
static int (*create_command)(void *context, const char *name, command_function *function, const char *flags,
                             int first_key, int last_key, int key_step);
static void *(*open_key)(void *context, void *name, int mode);
static int (*set_string)(void *key, void *value);
static void (*close_key)(void *key);
static int (*reply_with_status)(void *context, const char *text);

static int put(void *context, void **arguments, int count)
{
    for (int i = 1; i + 1 < count; i += 2) {
        void *key = open_key(context, arguments[i], OPEN_FOR_WRITE);
        set_string(key, arguments[i + 1]);
        close_key(key);
    }
    return reply_with_status(context, "STORED");
}

static int peek(void *context, void **arguments, int count)
{
    (void)arguments, (void)count;
    return reply_with_status(context, "SEEN");
}

int RedisModule_OnLoad(void *context)
{
    /* A context starts with the function that finds all the others. */
    int (*find)(const char *name, void *function) = *(int (**)(const char *, void *))context;
    if (find("RedisModule_SetModuleAttribs", &set_attributes) ||
        find("RedisModule_CreateCommand", &create_command) || find("RedisModule_OpenKey", &open_key) ||
        find("RedisModule_StringSet", &set_string) || find("RedisModule_CloseKey", &close_key) ||
        find("RedisModule_ReplyWithSimpleString", &reply_with_status))
        return 1;
    set_attributes(context, "testmod", 1, API_VERSION);
    return create_command(context, "testmod.put", put, "write", 1, 1, 1) ||
           create_command(context, "testmod.pairs", put, "write", 1, -1, 2) ||
           create_command(context, "testmod.peek", peek, "readonly", 1, 1, 1);
}
