//! One function of an extern block, as source and as the lock records it.

pub(super) struct Declaration {
    pub symbol: String,
    /// What its own `#[cuda_api]` adds to the block's.
    pub keys: Vec<String>,
    pub is_safe: bool,
    pub parameters: Vec<Parameter>,
    /// ` -> T`, or nothing.
    pub result: String,
    /// What the lock says about how the result is judged.
    pub mode: String,
    /// Whether the function's other C names become doc aliases.
    pub has_aliases: bool,
}

pub(super) struct Parameter {
    /// What C and the configuration call it.
    pub name: String,
    pub ident: String,
    pub ty: String,
    /// Whether it is `#[non_null]`, which changes no signature.
    pub is_guarded: bool,
    /// Those that a `[[wrapper]]` gives it.
    pub attributes: String,
}

impl Declaration {
    pub(super) fn source(&self, ident: &str) -> String {
        let Self { symbol, keys, result, .. } = self;
        let mut source = String::new();
        if !keys.is_empty() {
            source += &format!("#[cuda_api({})]\n", keys.join(", "));
        }
        if ident != symbol {
            source += &format!("#[link_name = {symbol:?}]\n");
        }
        let safety = if self.is_safe { "safe " } else { "" };
        let parameters: Vec<_> = self.parameters.iter().map(Parameter::source).collect();
        source + &format!("pub {safety}fn {ident}({}){result};\n", parameters.join(", "))
    }

    pub(super) fn shape(&self) -> String {
        let Self { result, mode, .. } = self;
        let safety = if self.is_safe { ", safe" } else { "" };
        // Spacing an attribute in another way changes nothing that was released.
        let shape = |parameter: &Parameter| parameter.attributes.replace(' ', "") + &parameter.ty;
        let parameters: Vec<_> = self.parameters.iter().map(shape).collect();
        format!("fn({}){result}{mode}{safety}", parameters.join(", "))
    }
}

impl Parameter {
    pub(super) fn source(&self) -> String {
        let Self { ident, ty, attributes, .. } = self;
        let attributes = if self.is_guarded { "#[non_null]" } else { attributes };
        format!("{attributes} {ident}: {ty}").trim_start().to_owned()
    }
}
