"""What the analysis knows about builtins and libraries. Whatever is not listed is not trusted."""

from __future__ import annotations

import ast
import re

from pystep_worker.analysis.origins import is_library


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
    pyarrow pytz re shlex statistics string struct sys.float_info sys.intern
    sys.maxsize sys.stderr sys.version sys.version_info textwrap time types.MappingProxyType
    types.SimpleNamespace typing unicodedata urllib.parse uuid warnings.warn xml.etree zlib zoneinfo
""")

#: Exceptions to the above.
_IMPURE = _names("""
    calendar.setfirstweekday csv.field_size_limit csv.register_dialect numpy.ctypeslib numpy.empty
    numpy.frompyfunc numpy.lib numpy.matlib numpy.memmap numpy.nditer numpy.random numpy.save
    numpy.savetxt numpy.savez numpy.savez_compressed numpy.set_printoptions numpy.seterr
    numpy.vectorize operator.attrgetter operator.methodcaller pandas.ExcelWriter pandas.HDFStore
    pandas.read_clipboard pandas.read_sql pandas.read_sql_query pandas.read_sql_table
    polars.Config polars.set_random_seed pyarrow.OSFile pyarrow.compute.random
    pyarrow.create_memory_map pyarrow.csv pyarrow.dataset pyarrow.feather pyarrow.flight pyarrow.fs
    pyarrow.ipc pyarrow.memory_map pyarrow.orc pyarrow.output_stream pyarrow.parquet
    time.process_time time.thread_time time.tzset
""")

IMPURE_BUILTINS = _names("""
    __import__ __builtins__ breakpoint compile delattr eval exec globals help id input locals
    setattr vars
""")

#: Methods, of any object, that change the world outside or reach around the analysis.
IMPURE_METHODS = _names("""
    __builtins__ __closure__ __code__ __defaults__ __dict__ __getattribute__ __globals__
    __hash__ __kwdefaults__ __self__ __subclasses__ addHandler cache_clear cache_info chmod
    hardlink_to mkdir rmdir samples sink_csv sink_ipc sink_ndjson sink_parquet symlink_to
    to_clipboard to_excel to_feather to_hdf to_parquet to_pickle to_sql tofile touch unlink
    write_bytes write_csv write_database write_excel write_ipc write_json write_ndjson write_parquet
    write_text
""")

#: Harmless where each worker runs them once, but state if a row does.
SET_UP_ONLY = _names("""
    basicConfig filterwarnings getcontext set_option setcontext setLevel simplefilter
""")

#: These give another answer each time, so workers would disagree on a value made at set-up.
VOLATILE = _names("""
    clock_gettime clock_gettime_ns ctime gmtime localtime make_msgid monotonic monotonic_ns now
    perf_counter perf_counter_ns time_ns today utcnow uuid1 uuid4 uuid6 uuid7 uuid8
""")

CLOCKS = _names("time.asctime time.strftime time.time")

#: Methods that change their own object, among the classes that a script may share between rows.
MUTATING_METHODS = _names("""
    add append appendleft byteswap clear difference_update discard drop_in_place extend extendleft
    fill insert insert_column intersection_update itemset move_to_end pop popitem popleft put remove
    replace_column resize reverse rotate scatter setdefault setfield setflags sort subtract
    symmetric_difference_update update
""")

#: Functions that change an argument.
MUTATING_FUNCTIONS = _names("""
    at copyto delitem fill_diagonal heapify heappop heappush heappushpop heapreplace iadd iand
    iconcat ifloordiv ilshift imatmul imod imul insort insort_left insort_right ior ipow irshift
    isub itruediv ixor next place put_along_axis putmask pack_into setitem
""")

IN_PLACE = _names("in_place inplace")
MUTATING_KEYWORDS = IN_PLACE | _names("copy out overwrite_input")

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


#: Libraries whose functions give a new frame or array.
FRAME_LIBRARIES = _names("numpy pandas polars pyarrow")

#: Methods that give text, unless they are given a file to write it to.
_WRITERS = _names("to_csv to_html to_json to_latex to_markdown to_orc to_stata to_string to_xml")


def is_impure_use(name: str, call: ast.Call | None, with_paths: bool) -> bool:
    """For methods whose name alone does not tell. `with_paths` if the script uses pathlib.

    There is no `call` where the method is passed on, or is no method at all.
    """
    arguments = call.args if call else []
    keywords = {each.arg: each.value for each in call.keywords} if call else {}
    if name in _WRITERS:
        return not call or bool(arguments or keywords.keys() & {"buf", "path", "path_or_buf", None})
    if name in ("sample", "shuffle"):
        seed = keywords.get("random_state") or keywords.get("seed")
        return not isinstance(seed, ast.Constant) or seed.value is None
    if name in ("query", "eval"):
        # pandas can call a variable's methods from the text, as in "@seen.add(1)".
        return any(re.search(r"@[\w.]+\s*\(", ast.unparse(each)) for each in arguments)
    if name == "rename":
        return with_paths and (not call or len(arguments) == 1 or "target" in keywords)
    return with_paths and name in ("replace", "move") and len(arguments) == 1


def is_pure(path: str) -> bool:
    """Whether a dotted name, such as `numpy.linalg.norm`, is known to be free of state."""
    parts = path.split(".")
    prefixes = {".".join(parts[: n + 1]) for n in range(len(parts))}
    is_listed = parts[-1] in SET_UP_ONLY or (bool(prefixes & _PURE) and not prefixes & _IMPURE)
    return is_listed and is_library(path)


def is_wholly_pure(module: str) -> bool:
    """Whether that holds for everything in the module, so that it may go under any name."""
    is_listed = module in _PURE and not any(name.startswith(f"{module}.") for name in _IMPURE)
    return is_listed and is_library(module)


def has_pure_parts(module: str) -> bool:
    return any(name.partition(".")[0] == module for name in _PURE)
