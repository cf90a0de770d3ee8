//! Each kind of wrong declaration is caught, on its line.

use crate::project::{Project, WIDGET, edit};

/// The report must hold `message` for the line on which the edit starts.
fn caught(from: &str, to: &str, message: &str) {
    let (source, line) = edit(from, to);
    let outcome = Project::widget(&source).check(WIDGET);
    outcome.expect(1, message);
    let (place, headline) = (format!("widget.rs:{line}:"), message.lines().next().unwrap());
    let found =
        outcome.text.lines().any(|text| text.starts_with(&place) && text.contains(headline));
    assert!(found, "not on line {line}:\n{}", outcome.text);
}

macro_rules! mistakes {
    ($($name:ident: $from:literal => $to:literal, $message:literal;)*) => {$(
        #[test]
        #[ignore = "needs a C++ compiler"]
        fn $name() {
            caught($from, $to, $message);
        }
    )*};
}

mistakes! {
    integer_width: "width: usize" => "width: u32",
        "the signature of `widgetResize` differs\n    in 1.0, 2.0, 3.0: the header has `widgetStatus (*)(widget_st";
    integer_sign: "milliseconds: c_int" => "milliseconds: c_uint", "the signature of `widgetPause` differs";
    float_for_integer: "timeout: i64" => "timeout: f64", "the signature of `widgetFlush` differs";
    missing_const: "desc: *const" => "desc: *mut", "the signature of `widgetCreate_v2` differs";
    extra_const: "info: *mut" => "info: *const", "the signature of `widgetGetInfo` differs";
    pointer_depth: "#[out] widget: *mut widget_t" => "widget: widget_t", "the signature of `widgetCreate` differs";
    pointee_width: "*const u32" => "*const u64", "the signature of `widgetEncode` differs";
    array_by_value: "*const u32" => "[u32; 2]", "C passes an array as a pointer";
    opaque_by_value: "*mut gadget_st" => "gadget_st", "the signature of `widgetFlush` differs";
    another_handle: "*mut gadget_st" => "widget_t", "the signature of `widgetFlush` differs";
    another_enum: "mode: widgetMode" => "mode: widgetStatus", "the signature of `widgetCreate_v2` differs";
    another_struct: "map: *mut widgetMap" => "map: *mut widgetDesc", "the signature of `widgetEncode` differs";
    too_few_arguments: ", height: usize" => "", "the signature of `widgetResize` differs";
    too_many_arguments: "widgetCount()" => "widgetCount(all: c_int)", "the signature of `widgetCount` differs";
    argument_order: "callback: widgetCallback, data: *mut c_void" => "a: *mut c_void, b: widgetCallback",
        "the signature of `widgetWatch` differs";
    argument_order_of_one_type: "width: usize, height: usize" => "height: usize, width: usize",
        "the parameters of `widgetResize` are in another order";
    return_type: "-> c_long" => "-> c_int", "the signature of `widgetCount` differs";
    missing_return: " -> c_long" => "", "the signature of `widgetCount` differs";
    callback_argument: "(widget_t, *const c_char, " => "(widget_t, ", "`widgetCallback` is another type";
    rust_callback: "callback: widgetCallback" => "callback: fn()", "a callback must be `extern \"C\"`";
    signature_behind_a_rename_macro: "widgetCreate(#[out] widget: *mut widget_t" =>
        "widgetCreate(widget: *mut widget_t, desc: *const widgetDesc, mode: widgetMode",
        "the signature of `widgetCreate` differs";
    misspelt_function: "fn widgetWatch" => "fn widgetWach", "`widgetWach` is not declared";
    inline_function: "widgetCount() -> c_long" => "widgetInline() -> c_int",
        "`widgetInline` is not declared, though its range includes the release\n    in 1.0, 2.0, 3.0: it is an inline function";
    missing_alternative: "#[cuda_api(alternatives(\"__widgetLink_1_0\"))]" => "",
        "`widgetLink` is not declared, though its range includes the release\n    in 1.0: it is an inline";
    misspelt_alternative: "\"__widgetLink_1_0\"" => "\"__widgetLink_1_0\", \"link\"", "no given header declares `link`";
    malformed_attribute: "min_version = \"2.0\"" => "min_version = \"two\"", "malformed version";

    field_offset: "pub lanes: u16, pub ports: u16" => "pub ports: u16, pub lanes: u16",
        "the offset of `widgetInfo::ports` differs\n    in 1.0, 2.0, 3.0: Rust has 20, the header has 22";
    field_type: "pub ratio: f32" => "pub ratio: i32",
        "the type of `widgetDesc_source::ratio` differs\n    in 1.0, 2.0, 3.0: the header has `float`";
    field_of_an_anonymous_struct: "pub size: usize" => "pub size: u32", "the type of `widgetDesc_source_linear::size` differs";
    field_of_an_unnamed_union: "pub mask: c_uint" => "pub mask: u16", "the type of `widgetDesc_u::mask` differs";
    array_length: "WIDGET_NAME_LENGTH]" => "15]", "the type of `widgetInfo::name` differs";
    misspelt_field: "pub priority" => "pub priorty", "no given header declares `widgetDesc::priorty`";
    field_lost_in_padding: "widgetInfo {\n    pub version: c_uint,\n    pub name: [c_char; WIDGET_NAME_LENGTH],\n    pub lanes: u16, pub ports: u16," =>
        "widgetInfo { pub version: c_uint, pub name: [c_char; 16], pub lanes: u16,",
        "`widgetInfo` lacks the field `ports`";
    struct_too_large: "widgetMap {\n    pub bytes: [c_char; 128]," => "widgetMap { pub bytes: [c_char; 128], _pad: u8,",
        "the size of `widgetMap` differs\n    in 1.0, 2.0, 3.0: Rust has 256, the header has 128";
    alignment_too_small: "align(128))]\npub" => "align(64))] pub",
        "the alignment of `widgetMap` differs\n    in 2.0, 3.0: Rust has 64, the header has 128";
    packed: "#[repr(C)]\npub struct widgetInfo" => "#[repr(C, packed(4))] pub struct widgetInfo", "the alignment of `widgetInfo` differs";
    missing_repr: "#[repr(C)]\npub struct widgetInfo" => "pub struct widgetInfo", "it is not `#[repr(C)]`";
    misspelt_struct: "pub enum gadget_st {}" => "pub enum gadget_st {} #[repr(C)] pub struct gizmo { pub a: u8 }",
        "no given header declares `gizmo`";
    alias_target: "widget_t = *mut widget_st" => "widget_t = *mut gadget_st", "`widget_t` is another type";
    misspelt_alias: "pub enum gadget_st {}" => "pub enum gadget_st {} pub type gadget = *mut gadget_st;",
        "no given header declares `gadget`";
    alias_of_itself: "widget_t = *mut widget_st" => "widget_t = *mut widget_t", "it is defined by itself";
    enum_width: "widgetStatus(u32)" => "widgetStatus(u16)", "`widgetStatus` is another type";

    enum_value: "WIDGET_BUSY = 600" => "WIDGET_BUSY = 60",
        "the value of `WIDGET_BUSY` differs\n    in 1.0, 2.0, 3.0: Rust has 60, the header has 600";
    value_of_a_nested_enum: "WIDGET_DOWN = 1" => "WIDGET_DOWN = 2", "the value of `WIDGET_DOWN` differs";
    misspelt_value: "WIDGET_OK" => "WIDGET_OKAY", "no given header declares `WIDGET_OKAY`";
    constant_sign: "WIDGET_NONE: c_int = -1" => "WIDGET_NONE: c_uint = u32::MAX", "the value of `WIDGET_NONE` differs";
    constant_width: "WIDGET_ALL: c_uint" => "WIDGET_ALL: u64", "the value of `WIDGET_ALL` differs";
    constant_expression: "1 << 24" => "2 << 24", "the value of `WIDGET_INFO_V1` differs";
    float_constant: "0.1" => "0.11", "the value of `WIDGET_SCALE` differs";
    string_constant: "c\"widget\"" => "c\"widge\"", "the value of `WIDGET_NAME` differs";
    pointer_constant: "2 as widget_t" => "1 as widget_t", "the value of `WIDGET_DEFAULT` differs";
    constant_beyond_reading: "= -1" => "= none!()", "`WIDGET_NONE` cannot be checked";

    range_starts_early: "min_version = \"2.0\"" => "min_version = \"1.0\"",
        "`widgetPause` is not declared, though its range includes the release\n    in 1.0\n";
    range_ends_late: "max_version = \"1\"" => "max_version = \"2\"",
        "`widgetReset` is not declared, though its range includes the release\n    in 2.0\n";
    range_spans_moved_fields: "#[cuda_api(max_version = \"2\")]" => "", "`widgetGetProps` uses a type that does not fit";
    range_spans_a_struct_growing: "#[cuda_api(max_version = \"2.0\")]" => "",
        "`widgetGetStats` uses a type that does not fit: the size of `widgetStats` differs\n    in 3.0: Rust has 8, the header has 16";
    range_spans_a_smaller_struct: "#[cuda_api(min_version = \"3.0\")]" => "", "`widgetGetStats` uses a type that does not fit";
    range_in_the_docs: "/// CUDA 2.0 or later.\n" => "#[doc = \"CUDA 1.0 or later.\"]",
        "`WIDGET_LOST` is not declared, though its range includes the release\n    in 1.0\n";
    range_beyond_the_headers: "min_version = \"2.0\"" => "min_version = \"4.0\"", "no given release is in the range of `widgetPause`";
}
