"""What the analysis knows about builtins and libraries. Whatever is not listed is not trusted."""

from __future__ import annotations

import ast


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: Modules and members that keep no state that a script could observe, with all that is below them.
_PURE = _names("""
    __future__ abc ast.literal_eval
    asyncio.CancelledError asyncio.TimeoutError asyncio.gather asyncio.sleep
    asyncio.wait_for base64 binascii bisect calendar cmath codecs.decode codecs.encode collections
    colorsys contextlib.suppress copy csv dataclasses datetime decimal difflib email.header
    email.utils enum fnmatch fractions functools.cmp_to_key functools.partial functools.reduce
    functools.total_ordering functools.wraps gzip.compress gzip.decompress hashlib heapq hmac html
    io.BytesIO io.StringIO ipaddress itertools json keyword logging.CRITICAL logging.DEBUG
    logging.ERROR logging.INFO logging.WARNING logging.debug logging.error logging.exception
    logging.getLogger logging.info logging.warning math numbers numpy operator os.devnull
    os.environ.get os.getenv os.linesep os.path os.sep pandas pathlib polars posixpath pprint
    pyarrow.array pyarrow.bool_ pyarrow.compute pyarrow.float64 pyarrow.int64 pyarrow.scalar
    pyarrow.string pyarrow.table pytz re shlex statistics string struct sys.float_info sys.intern
    sys.maxsize sys.stderr sys.version sys.version_info textwrap time types.MappingProxyType
    types.SimpleNamespace typing unicodedata urllib.parse uuid warnings.warn xml.etree zlib zoneinfo
""")

#: Exceptions to the above.
_IMPURE = _names("""
    calendar.setfirstweekday csv.field_size_limit csv.register_dialect numpy.ctypeslib numpy.empty
    numpy.frompyfunc numpy.lib numpy.matlib numpy.memmap numpy.nditer numpy.random numpy.save
    numpy.savetxt numpy.savez numpy.savez_compressed numpy.set_printoptions numpy.seterr
    numpy.vectorize operator.attrgetter operator.methodcaller pandas.ExcelWriter pandas.HDFStore
    pandas.options pandas.read_clipboard pandas.read_sql pandas.read_sql_query pandas.read_sql_table
    pandas.set_option polars.Config polars.set_random_seed pyarrow.compute.random time.process_time
    time.thread_time time.tzset
""")

IMPURE_BUILTINS = _names("""
    __import__ __builtins__ breakpoint compile delattr eval exec globals help id input locals
    setattr vars
""")

#: Methods, of any object, that change the world outside or reach around the analysis.
IMPURE_METHODS = _names("""
    __builtins__ __closure__ __code__ __defaults__ __dict__ __getattribute__ __globals__
    __kwdefaults__ __self__ __subclasses__ addHandler cache_clear cache_info chmod eval hardlink_to
    mkdir rename rmdir sample samples shuffle sink_csv sink_ipc sink_ndjson sink_parquet symlink_to
    to_clipboard to_csv to_excel to_feather to_hdf to_parquet to_pickle to_sql tofile touch unlink
    write_bytes write_csv write_database write_excel write_ipc write_json write_ndjson write_parquet
    write_text
""")

#: Harmless where each worker runs them once, but state if a row does.
SET_UP_ONLY = _names("""
    basicConfig filterwarnings getcontext setcontext setLevel simplefilter
""")

#: These give another answer each time, so workers would disagree on a value made at set-up.
VOLATILE = _names("""
    clock_gettime clock_gettime_ns ctime gmtime localtime make_msgid monotonic monotonic_ns now
    perf_counter perf_counter_ns time_ns today utcnow uuid1 uuid4 uuid6 uuid7 uuid8
""")

CLOCKS = _names("time.asctime time.strftime time.time")

#: Methods that change their own object, among the classes that a script may share between rows.
MUTATING_METHODS = _names("""
    add append appendleft byteswap clear difference_update discard extend extendleft fill insert
    intersection_update itemset move_to_end pop popitem popleft put remove resize reverse rotate
    setdefault setfield setflags sort subtract symmetric_difference_update update
""")

#: Functions that change an argument.
MUTATING_FUNCTIONS = _names("""
    at copyto delitem fill_diagonal heapify heappop heappush heappushpop heapreplace iadd iand
    iconcat ifloordiv ilshift imatmul imod imul insort insort_left insort_right ior ipow irshift
    isub itruediv ixor next place put_along_axis putmask pack_into setitem
""")

MUTATING_KEYWORDS = _names("copy inplace out overwrite_input")

#: Calls that look at their arguments' items, and keep and return none of the arguments themselves.
READERS = _names("""
    all any bisect bisect_left bisect_right bool dict enumerate frozenset isinstance join len list
    print repr reversed set sorted str tuple zip
""")

#: Calls whose result nobody else holds.
MAKERS = _names("""
    Counter OrderedDict bytearray copy deepcopy defaultdict deque dict findall float int len list
    loads set sorted split splitlines str
""")


#: Methods that give text, unless they are given a file to write it to.
_WRITERS = _names("to_html to_json to_latex to_markdown to_orc to_stata to_string to_xml")


def is_impure_call(name: str, call: ast.Call, with_paths: bool) -> bool:
    """For methods whose name alone does not tell. `with_paths` if the script uses pathlib."""
    to_file = call.args or any(each.arg in ("buf", "path", "path_or_buf") for each in call.keywords)
    moves_file = with_paths and name in ("replace", "move") and len(call.args) == 1
    return name == "query" or moves_file or (name in _WRITERS and bool(to_file))


def is_pure(path: str) -> bool:
    """Whether a dotted name, such as `numpy.linalg.norm`, is known to be free of state."""
    parts = path.split(".")
    prefixes = {".".join(parts[: n + 1]) for n in range(len(parts))}
    return parts[-1] in SET_UP_ONLY or (bool(prefixes & _PURE) and not prefixes & _IMPURE)


def is_wholly_pure(module: str) -> bool:
    """Whether that holds for everything in the module, so that it may go under any name."""
    return module in _PURE and not any(name.startswith(f"{module}.") for name in _IMPURE)


def has_pure_parts(module: str) -> bool:
    return any(name.partition(".")[0] == module for name in _PURE)
