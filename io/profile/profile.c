#include "io/profile/profile.h"

#include "io/base/hash.h"

struct name_key {
    const struct tp_name *names;
    struct tp_name name;
};

struct frame_key {
    const struct tp_context_frame *frames;
    struct tp_context_frame frame;
};

static void append_name(struct tp_profile *profile, struct tp_name name)
{
    tp_buffer_write_bytes(profile->name_storage, &name, sizeof name);
    profile->names = (struct tp_name *)profile->name_storage->data;
    profile->name_count++;
}

static void append_frame(struct tp_profile *profile, struct tp_context_frame frame)
{
    tp_buffer_write_bytes(profile->frame_storage, &frame, sizeof frame);
    profile->frames = (struct tp_context_frame *)profile->frame_storage->data;
    profile->frame_count++;
}

struct tp_profile *tp_profile_new(struct tp_arena *arena)
{
    struct tp_profile *profile = TP_NEW(arena, struct tp_profile, 1);
    profile->arena = profile->name_indices.arena = profile->frame_indices.arena = arena;
    profile->name_storage = tp_buffer_new(arena);
    profile->frame_storage = tp_buffer_new(arena);
    append_frame(profile, (struct tp_context_frame){});
    return profile;
}

static bool has_equal_text(const void *context, uint32_t index)
{
    const struct name_key *key = context;
    return tp_span_equals(key->names[index].text, key->name.text);
}

static bool has_equal_guid(const void *context, uint32_t index)
{
    const struct name_key *key = context;
    return key->names[index].guid == key->name.guid;
}

static bool is_equal_frame(const void *context, uint32_t index)
{
    const struct frame_key *key = context;
    const struct tp_context_frame *frame = &key->frames[index];
    return frame->location == key->frame.location && frame->name == key->frame.name &&
           frame->caller == key->frame.caller;
}

static uint64_t hash_text_item(const void *context, uint32_t index)
{
    return tp_hash_bytes(0, ((const struct name_key *)context)->names[index].text);
}

/* A GUID is hashed because an MD5 name in a file can be any number. */
static uint64_t hash_guid(uint64_t guid)
{
    return tp_hash_add(guid, 0);
}

static uint64_t hash_guid_item(const void *context, uint32_t index)
{
    return hash_guid(((const struct name_key *)context)->names[index].guid);
}

static uint64_t hash_frame(const struct tp_context_frame *frame)
{
    return tp_hash_add((uint64_t)frame->caller << 32 | frame->name, frame->location);
}

static uint64_t hash_frame_item(const void *context, uint32_t index)
{
    return hash_frame(&((const struct frame_key *)context)->frames[index]);
}

static const struct tp_intern_item_type text_type = {hash_text_item, has_equal_text};
static const struct tp_intern_item_type guid_type = {hash_guid_item, has_equal_guid};
static const struct tp_intern_item_type frame_type = {hash_frame_item, is_equal_frame};

uint32_t tp_profile_intern_name(struct tp_profile *profile, struct tp_span text)
{
    const struct name_key key = {profile->names, {.text = text}};
    uint32_t index = tp_intern_table_get_or_insert(
        &profile->name_indices, &text_type, tp_hash_bytes(0, text), &key, profile->name_count);
    if (index == profile->name_count) {
        text.data = TP_COPY(profile->arena, char, text.data, text.size);
        append_name(profile, (struct tp_name){text, tp_guid_compute(text)});
    }
    return index;
}

static uint32_t get_or_insert_guid(struct tp_profile *profile, uint64_t guid, uint32_t new_index)
{
    const struct name_key key = {profile->names, {.guid = guid}};
    return tp_intern_table_get_or_insert(&profile->name_indices, &guid_type, hash_guid(guid), &key,
                                         new_index);
}

uint32_t tp_profile_intern_guid(struct tp_profile *profile, uint64_t guid)
{
    uint32_t index = get_or_insert_guid(profile, guid, profile->name_count);
    if (index == profile->name_count)
        append_name(profile, (struct tp_name){tp_span_from_string(""), guid});
    return index;
}

uint32_t tp_profile_intern_frame(struct tp_profile *profile, uint32_t caller, uint32_t name,
                                 uint64_t location)
{
    const struct frame_key key = {profile->frames,
                                  {location, name, caller, profile->frames[caller].depth + 1}};
    uint32_t index = tp_intern_table_get_or_insert(
        &profile->frame_indices, &frame_type, hash_frame(&key.frame), &key, profile->frame_count);
    if (index == profile->frame_count)
        append_frame(profile, key.frame);
    return index;
}

void tp_profile_convert_to_guids(struct tp_profile *profile)
{
    profile->flags.md5_names = true;
    tp_intern_table_clear(&profile->name_indices);
    for (uint32_t i = 0; i < profile->name_count; i++) {
        profile->names[i].text.size = 0;
        get_or_insert_guid(profile, profile->names[i].guid, i);
    }
}

void tp_profile_pack(struct tp_profile *profile)
{
    if (!profile->packed_samples.bytes)
        profile->packed_samples = tp_function_samples_pack(profile->arena, &profile->root);
    profile->root = (struct tp_function_samples){};
}

struct tp_profile *tp_profile_copy_packed(struct tp_arena *arena, const struct tp_profile *profile)
{
    struct tp_profile *copy = TP_COPY(arena, struct tp_profile, profile, 1);
    copy->arena = arena;
    copy->name_indices = copy->frame_indices = (struct tp_intern_table){.arena = arena};
    copy->names = TP_COPY(arena, struct tp_name, profile->names, profile->name_count);
    copy->frames = TP_COPY(arena, struct tp_context_frame, profile->frames, profile->frame_count);
    copy->packed_samples.bytes = TP_COPY(arena, struct tp_buffer, profile->packed_samples.bytes, 1);
    copy->packed_samples.bytes->arena = tp_arena_new_child(arena); /* which owns no bytes */
    return copy;
}

void tp_profile_finish_interning(struct tp_profile *profile)
{
    tp_intern_table_clear(&profile->name_indices);
    tp_intern_table_clear(&profile->frame_indices);
}
