#[cuda_callback(returns = c_int, success = 0, failure = -1, on_error = report)]
pub unsafe fn create(rows: u32, #[out] table: *mut *mut Table) -> Result<Box<Table>> {
    Table::new(rows).map(Box::new)
}
