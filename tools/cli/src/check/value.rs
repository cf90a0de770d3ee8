//! Rust's constant expressions, translated for the C++ compiler to evaluate.

use anyhow::{Result, bail, ensure};
use syn::{BinOp, Expr, ExprCall, ExprLit, Lit, UnOp};

use super::definition::Form;
use super::lower::{Scope, scalar, text, type_argument};
use super::mirror;
use super::model::Type;
use super::source::Meaning;

impl Scope<'_> {
    /// The length of an array type.
    pub(super) fn length(&mut self, length: &Expr) -> Result<String> {
        match length {
            Expr::Lit(ExprLit { lit: Lit::Int(length), .. }) => {
                Ok(format!("{}ULL", length.base10_parse::<u64>()?))
            }
            _ => self.value(length, Some(&Type::Scalar("__SIZE_TYPE__"))),
        }
    }

    /// Every step is cut to `ty`, where that is known, as it is in Rust.
    pub(super) fn value(&mut self, expr: &Expr, ty: Option<&Type>) -> Result<String> {
        let value = match expr {
            Expr::Paren(inner) => self.value(&inner.expr, ty)?,
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(number) => {
                    let ty = scalar(number.suffix()).unwrap_or("__int128");
                    format!("cuda_api::as<{ty}>({}ULL)", number.base10_parse::<u64>()?)
                }
                Lit::Float(number) => format!("{:e}", number.base10_parse::<f64>()?),
                Lit::Bool(truth) => truth.value.to_string(),
                Lit::Byte(byte) => byte.value().to_string(),
                Lit::Str(string) => return Ok(c_string(string.value().as_bytes())),
                Lit::CStr(string) => return Ok(c_string(string.value().as_bytes())),
                Lit::ByteStr(string) => {
                    let bytes = string.value();
                    return Ok(c_string(bytes.strip_suffix(&[0]).unwrap_or(&bytes)));
                }
                _ => bail!("cannot evaluate `{}`", text(expr)),
            },
            Expr::Unary(unary) => match unary.op {
                UnOp::Neg(_) => format!("-{}", self.value(&unary.expr, ty)?),
                UnOp::Not(_) => format!("~{}", self.value(&unary.expr, ty)?),
                _ => bail!("cannot evaluate `{}`", text(expr)),
            },
            Expr::Binary(binary) => {
                let shifts = matches!(binary.op, BinOp::Shl(_) | BinOp::Shr(_));
                let left = self.value(&binary.left, ty)?;
                let right = self.value(&binary.right, ty.filter(|_| !shifts))?;
                format!("{left} {} {right}", text(&binary.op))
            }
            Expr::Cast(cast) => {
                let value = self.value(&cast.expr, None)?;
                match &*cast.ty {
                    syn::Type::Infer(_) => value,
                    to => convert(Some(&self.ty(to)?), &value),
                }
            }
            // The `.0` of a newtype.
            Expr::Field(field) if text(&field.member) == "0" => self.value(&field.base, None)?,
            Expr::Path(path) => return self.constant(&path.path),
            Expr::Call(call) => self.call(call, ty)?,
            _ => bail!("cannot evaluate `{}`", text(expr)),
        };
        Ok(convert(ty, &value))
    }

    fn constant(&mut self, path: &syn::Path) -> Result<String> {
        match self.resolve(path)? {
            Meaning::Definition(id) => {
                let (module, definition) = self.source.definition(id);
                if let Form::Constant { ty, value, owner } = &definition.form {
                    ensure!(
                        self.depth < 64,
                        "`{}` is defined through too many constants",
                        definition.name
                    );
                    let (source, mentioned) = (&mut *self.source, &mut *self.mentioned);
                    let mut scope = Scope {
                        source,
                        mentioned,
                        module,
                        owner: owner.clone(),
                        depth: self.depth + 1,
                    };
                    let ty = scope.ty(ty).ok();
                    return scope.value(value, ty.as_ref());
                }
            }
            Meaning::Foreign(names) => {
                if let [.., ty, limit] = &names[..]
                    && let ("MIN" | "MAX", Some(ty)) = (limit.as_str(), scalar(ty))
                {
                    return Ok(format!("cuda_api::limit<{ty}>({})", limit == "MAX"));
                }
            }
            Meaning::Module(_) => {}
        }
        bail!("cannot evaluate `{}`", text(path))
    }

    fn call(&mut self, call: &ExprCall, ty: Option<&Type>) -> Result<String> {
        if let Expr::Path(function) = &*call.func {
            let name = match self.resolve(&function.path) {
                Ok(Meaning::Foreign(mut names)) => names.pop(),
                Ok(Meaning::Definition(_)) => Some("Self".into()),
                _ => None,
            };
            match (name.as_deref(), call.args.first(), type_argument(&function.path)) {
                (Some("size_of"), None, Some(of)) => {
                    return Ok(format!("sizeof({})", mirror::of(&self.ty(of)?)));
                }
                (Some("align_of"), None, Some(of)) => {
                    return Ok(format!("alignof({})", mirror::of(&self.ty(of)?)));
                }
                (Some("null" | "null_mut"), None, _) => return Ok("0".into()),
                (Some("without_provenance" | "without_provenance_mut"), Some(address), _) => {
                    return self.length(address);
                }
                (Some("Self"), Some(inner), _) if call.args.len() == 1 => {
                    return self.value(inner, ty);
                }
                _ => {}
            }
        }
        bail!("cannot evaluate `{}`", text(call))
    }
}

fn convert(ty: Option<&Type>, value: &str) -> String {
    match ty {
        Some(ty) => format!("cuda_api::as<{}>({value})", mirror::of(ty)),
        None => format!("({value})"),
    }
}

fn c_string(bytes: &[u8]) -> String {
    let escaped: String = bytes.iter().map(|byte| format!("\\{byte:03o}")).collect();
    format!("\"{escaped}\"")
}
