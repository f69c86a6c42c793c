/* Everything that the library interposes, and nothing else. */
{
  global:
    malloc; free; calloc; realloc; reallocarray; cfree;
    memalign; aligned_alloc; posix_memalign; valloc; pvalloc;
    free_sized; free_aligned_sized; malloc_usable_size;
    __libc_malloc; __libc_free; __libc_calloc; __libc_realloc;
    __libc_memalign; __libc_valloc; __libc_pvalloc;
    _Znwm*; _Znam*; _ZdlPv*; _ZdaPv*;

    mmap; mmap64; munmap; mremap; madvise; brk; sbrk;

    sigaction; signal; bsd_signal; ssignal;
    sysv_signal; __sysv_signal; sigset; sigignore; pthread_cancel;

    execve; execveat; fexecve; execv; execvp; execvpe; execl; execle; execlp;
    posix_spawn; posix_spawnp; system; popen;
    pthread_create; unshare; setns; prctl; syscall;
    setuid; setgid; seteuid; setegid; setreuid; setregid; setresuid; setresgid; setgroups;
    dlclose; dlsym;
  local:
    *;
};
