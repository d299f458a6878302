/*
 * Prints each row of lib/measure/python.h that differs from the headers that it is compiled with.
 */
#include "measure/python.h" /* first, since CPython has macros with the names of our constants */

#if __has_include(<Python.h>)
#define Py_BUILD_CORE 1
#include <stddef.h>

#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 13
#include <internal/pycore_runtime.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#define ROW(name, ...) {__VA_ARGS__},
static const size_t rows[][7] = {PYTHON_MEMBERS(ROW)};
static int checked;

static void check(const char *name, size_t ours, size_t theirs)
{
    checked++;
    if (ours != theirs)
        printf("%s is %zu, not %zu\n", name, theirs, ours);
}

#define IS(name, value) check(#name, rows[PYTHON_##name][PY_MINOR_VERSION - 10], value)
#define AT(name, type, member) IS(name, offsetof(type, member))
#define PUBLISHED(name, member)                                                                    \
    check(#member, rows[PYTHON_##name][PY_MINOR_VERSION - 8], offsetof(_Py_DebugOffsets, member))

int main(void)
{
    AT(CODE_FILE, PyCodeObject, co_filename);
    AT(CODE_NAME, PyCodeObject, co_name);
    AT(CODE_LINES, PyCodeObject, co_linetable);
    AT(CODE_FIRST_LINE, PyCodeObject, co_firstlineno);
    AT(TYPE_SHARED_KEYS, PyHeapTypeObject, ht_cached_keys);
    IS(STR_ASCII_DATA, sizeof(PyASCIIObject));
    IS(STR_COMPACT_DATA, sizeof(PyCompactUnicodeObject));
#if PY_MINOR_VERSION == 10
    AT(THREAD_CFRAME, PyThreadState, cframe);
    AT(THREAD_FRAME, PyThreadState, frame);
    AT(CFRAME_PREVIOUS, CFrame, previous);
    AT(FRAME_PREVIOUS, PyFrameObject, f_back);
    AT(FRAME_CODE, PyFrameObject, f_code);
    AT(FRAME_INSTRUCTION, PyFrameObject, f_lasti);
    AT(FRAME_GLOBALS, PyFrameObject, f_globals);
    AT(FRAME_LOCALS, PyFrameObject, f_localsplus);
    AT(CODE_LOCALS, PyCodeObject, co_varnames);
    IS(CODE_END, sizeof(PyCodeObject));
#else
    AT(FRAME_PREVIOUS, _PyInterpreterFrame, previous);
    AT(FRAME_GLOBALS, _PyInterpreterFrame, f_globals);
    AT(FRAME_LOCALS, _PyInterpreterFrame, localsplus);
    AT(CODE_LOCALS, PyCodeObject, co_localsplusnames);
    AT(CODE_END, PyCodeObject, co_code_adaptive);
    AT(VALUES_ITEMS, PyDictValues, values);
#endif
#if PY_MINOR_VERSION == 11
    AT(FRAME_ENTRY, _PyInterpreterFrame, is_entry);
#elif PY_MINOR_VERSION >= 12
    AT(FRAME_ENTRY, _PyInterpreterFrame, owner);
    AT(THREAD_STATUS, PyThreadState, _status);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    AT(THREAD_CFRAME, PyThreadState, cframe);
    AT(CFRAME_FRAME, _PyCFrame, current_frame);
    AT(CFRAME_PREVIOUS, _PyCFrame, previous);
    AT(FRAME_CODE, _PyInterpreterFrame, f_code);
    AT(FRAME_INSTRUCTION, _PyInterpreterFrame, prev_instr);
#elif PY_MINOR_VERSION >= 13
    AT(THREAD_FRAME, PyThreadState, current_frame);
    AT(FRAME_CODE, _PyInterpreterFrame, f_executable);
    AT(FRAME_INSTRUCTION, _PyInterpreterFrame, instr_ptr);
    PUBLISHED(THREAD_FRAME, thread_state.current_frame);
    PUBLISHED(THREAD_STATUS, thread_state.status);
    PUBLISHED(FRAME_PREVIOUS, interpreter_frame.previous);
    PUBLISHED(FRAME_CODE, interpreter_frame.executable);
    PUBLISHED(FRAME_INSTRUCTION, interpreter_frame.instr_ptr);
    PUBLISHED(FRAME_ENTRY, interpreter_frame.owner);
    PUBLISHED(FRAME_LOCALS, interpreter_frame.localsplus);
    PUBLISHED(CODE_FILE, code_object.filename);
    PUBLISHED(CODE_NAME, code_object.name);
    PUBLISHED(CODE_LINES, code_object.linetable);
    PUBLISHED(CODE_FIRST_LINE, code_object.firstlineno);
    PUBLISHED(CODE_LOCALS, code_object.localsplusnames);
    PUBLISHED(CODE_END, code_object.co_code_adaptive);
    PUBLISHED(STR_ASCII_DATA, unicode_object.asciiobject_size);
#endif
    printf("%d checked\n", checked);
    return 0;
}
#endif
